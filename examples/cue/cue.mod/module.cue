module: "example.com/deploy"
language: version: "v0.12.0"
