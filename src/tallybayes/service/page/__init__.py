def front_page(replica): return b""
