"""The command sources: a job's executor and its skills, the manual jog and the axis test."""
