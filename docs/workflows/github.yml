# Copy to .github/workflows/hydrant.yml, and replace OWNER with where hydrant is hosted.
name: hydrant
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      allow-deletes:
        description: Let a Namespace, a volume or a CRD be deleted
        type: boolean
permissions:
  contents: write
  pull-requests: write
jobs:
  hydrant:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/hydrant@v0.1.0
        with:
          allow-deletes: ${{ inputs.allow-deletes == true }}
