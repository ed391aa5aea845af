//! MCP over HTTP, apart from any one tool.

mod listen;
mod manual;
mod tool_list;
mod transport;
