"""OPC UA, to a crane's PLC."""
