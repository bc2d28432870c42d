"""An agent's definition: tools, output, permissions and hooks. Nothing here runs one."""
