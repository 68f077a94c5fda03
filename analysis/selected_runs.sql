-- The runs to show, or one NULL to show all.
CREATE TABLE stored.selected_runs AS SELECT unnest(from_json(?, '["VARCHAR"]')) AS run_id
