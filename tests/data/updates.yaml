# Objects, each with merge patches. The cluster tests ask a real API server which of them it refuses.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec: &workload
      selector: {matchLabels: {a: b}}
      template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: a, image: a}]}}
  patches: &workload-patches
    - spec: {selector: {matchLabels: {c: d}}}
    - spec: {template: {spec: {containers: [{name: a, image: b}]}}}
- {object: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: *workload}, patches: *workload-patches}
- {object: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: a}, spec: *workload}, patches: *workload-patches}
- object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: *workload}
  patches:
    - spec: {selector: {matchLabels: {c: d}}}
    - spec: {serviceName: b}
    - spec: {podManagementPolicy: Parallel}
    - spec: {podManagementPolicy: OrderedReady}
    - spec: {replicas: 2}
    - spec: {volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec: {completions: 2, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
  patches:
    - spec: {template: {spec: {containers: [{name: a, image: b}]}}}
    - spec: {completions: 3}
    - spec: {completionMode: Indexed}
    - spec: {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}}
    - spec: {parallelism: 2}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: &role {kind: ClusterRole, name: view}}
  patches: [{roleRef: {name: edit}}, {roleRef: {kind: Role}}, {subjects: [{kind: User, name: a}]}]
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a}, roleRef: *role}
  patches: [{roleRef: {name: edit}}]
- object: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: 10.0.0.50, ports: [{port: 80}]}}
  patches: [{spec: {clusterIP: 10.0.0.51}}, {spec: {clusterIP: null}}, {spec: {ports: [{port: 81}]}}]
- object: {apiVersion: v1, kind: Secret, metadata: {name: a}}
  patches: [{type: example.com/other}, {type: Opaque}, {stringData: {a: b}}]
- object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, data: {a: b}}
  patches: [{data: {a: c}}, {immutable: false}, {metadata: {labels: {a: b}}}]
- object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: a}
    spec: {accessModes: [ReadWriteOnce], storageClassName: a, volumeName: a, resources: {requests: {storage: 1Gi}}}
  patches:
    - spec: {accessModes: [ReadWriteMany]}
    - spec: {storageClassName: b}
    - spec: {volumeName: b}
    - spec: {volumeMode: Block}
    - spec: {selector: {matchLabels: {a: b}}}
- object:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: a}
    spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: a, volumeHandle: a}}
  patches:
    - spec: {csi: {driver: b}}
    - spec: {csi: {volumeHandle: b}}
    - spec: {csi: null, hostPath: {path: /a}}
    - spec: {volumeMode: Block}
    - spec: {capacity: {storage: 2Gi}}
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a}, provisioner: a}
  patches: [{provisioner: b}, {parameters: {a: b}}, {reclaimPolicy: Retain}, {volumeBindingMode: WaitForFirstConsumer}, {allowVolumeExpansion: true}]
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}, value: 1}
  patches: [{value: 2}, {preemptionPolicy: Never}, {description: a}]
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: a}, spec: {controller: example.com/a}}
  patches: [{spec: {controller: example.com/b}}]
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: a}, handler: a}
  patches: [{handler: b}]
- object:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: things.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Thing, plural: things}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  patches: [{spec: {scope: Cluster}}, {spec: {names: {kind: Other}}}, {spec: {names: {shortNames: [th]}}}]
