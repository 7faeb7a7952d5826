environments: [staging, prod]
apps:
  - path: quotas
    command: [python3, quotas.py]
    inputs: [teams.txt]
    values: {pods: 10}
    overrides:
      prod: {values: {pods: 100}}
