"""The MCP server: the API as tools, over stdio or streamable HTTP."""
