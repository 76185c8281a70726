"""Projects on disk: labels, rule-set versions, approvals and jobs in SQLite."""
