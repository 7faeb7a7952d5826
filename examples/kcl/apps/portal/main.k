import lib

items = lib.render(lib.WebApp {
    name = "portal"
    image = "example.com/billing/portal:3.1.0"
    host = "billing.example.com"
    variables = {INVOICES_URL = "http://invoices"}
})
