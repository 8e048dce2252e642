"""Files, frames and arrays, turned into typed batches of cells."""
