"""Render passes, executed as a tile-based deferred GPU does. `passes.run_render_pass` is the way in."""
