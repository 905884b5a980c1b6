# One campaign on 8 GitHub Actions runners. Copy it to .github/workflows in your module.
name: Campaign

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  campaign:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      matrix:
        shard: [0, 1, 2, 3, 4, 5, 6, 7]
    env:
      LOCKSTEP_SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # A failure prints its story, and the same shard finds it again on any machine.
      - run: go test -count=1 -timeout=0 -run '^TestCampaign$' ./...
