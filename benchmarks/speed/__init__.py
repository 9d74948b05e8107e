"""The speed of tunad, Optuna and Rustuna. docs/performance.md describes the cases."""
