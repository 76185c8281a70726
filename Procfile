web: python -m ui serve --host "${KATMATCH_HOST:-0.0.0.0}" --port "$PORT" --no-browser
