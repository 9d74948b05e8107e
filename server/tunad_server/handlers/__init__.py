"""One function per RPC: it takes a study or the storage and a request, and returns the response."""
