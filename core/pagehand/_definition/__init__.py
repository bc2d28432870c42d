"""What an agent is defined with: tools, output, permissions and hooks. Nothing here runs one."""
