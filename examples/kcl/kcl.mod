[package]
name = "billing"
version = "0.1.0"
