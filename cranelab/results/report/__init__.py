"""`report.html`: one offline page, built from a result and its recording."""
