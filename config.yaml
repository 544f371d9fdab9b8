results: results
