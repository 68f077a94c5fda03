INSERT INTO facts.findings BY NAME SELECT '{rule}' AS rule, '{category}' AS category, * FROM (
{findings}
)
