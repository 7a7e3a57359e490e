-- Ends the script of the families that are written in Rust: gives each program to the family's `run_program`.
-- No error is caught, so that a program that the reference does not finish counts as unsettled.

for _, source in ipairs(programs) do
  run_program(assert((loadstring or load)(source, "=program")))
  io.write("\n-- end of program --\n")
  -- A crash must not lose what earlier programs have printed.
  io.flush()
end
