# A spelling corrector in Python, run as a program. It needs python3, and no key or network.
version: 1
name: spelling

factors:
  method: [similarity, edits]
  first_letter: [trusted, free]

examples: words.csv

runner: { command: [python3, agent.py] }
judge: { metric: exact }
