import lib

items = lib.render(lib.WebApp {
    name = "invoices"
    image = "example.com/billing/invoices:1.10"
})
