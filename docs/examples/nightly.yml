# For .github/workflows/, in a project that has bestworst among its dependencies.
name: Nightly sweep
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

# One at a time, so that each starts from the store that the last one saved.
concurrency: bestworst-nightly
permissions:
  contents: read

jobs:
  sweep:
    runs-on: ubuntu-latest
    env:
      DESIGN: evals/design.yaml
      STORE: evals/.bestworst
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - run: npm ci
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.STORE }}
          key: bestworst-nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: bestworst-nightly-
      - run: npx --no bestworst run "$DESIGN" --label "nightly-$(date -u +%F)" --max-cost 20
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - run: |
          npx --no bestworst history "$DESIGN" --keep 30 --prefix nightly- --out history.md
          cat history.md >> "$GITHUB_STEP_SUMMARY"
      # Also after a failure, so that a second attempt does not pay again.
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: ${{ env.STORE }}
          key: bestworst-nightly-${{ github.run_id }}-${{ github.run_attempt }}
