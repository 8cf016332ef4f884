"""Looking back on a room's log, for staff: one alarm's incident, and a shift's handover."""
