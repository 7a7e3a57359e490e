for_each_program(function(source)
  run_in(new_environment(), source)
  debug.sethook()
end)
