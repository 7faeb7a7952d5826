package lib

#Deployment: {
	#name:     string
	#image:    =~":"
	#replicas: int & >0

	apiVersion: "apps/v1"
	kind:       "Deployment"
	metadata: name: #name
	spec: {
		replicas: #replicas
		selector: matchLabels: app: #name
		template: metadata: labels: app: #name
		template: spec: containers: [{name: #name, image: #image}]
	}
}
