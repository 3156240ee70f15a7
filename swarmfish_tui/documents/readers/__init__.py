"""One module for each file format. Each has `read_document(data, name) -> Extraction`."""
