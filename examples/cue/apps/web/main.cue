package web

import "example.com/deploy/lib"

env: *"staging" | "prod" @tag(env)

objects: deployment: lib.#Deployment & {
	#name:     "web"
	#image:    "example.com/web:1.4.2"
	#replicas: {staging: 1, prod: 3}[env]
}
