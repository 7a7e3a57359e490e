local phases = dofile("phases.lua")

describe("phases", function()
  it("are named", function() assert.are.same({ "new", "full" }, { phases.name(0), phases.name(0.5) }) end)

  it("need a number", function() assert.has_error(function() phases.name() end, "an age is a number") end)

  it("can be spied on", function()
    spy.on(phases, "name")
    phases.name(0.25)
    assert.spy(phases.name).was.called_with(0.25)
  end)

  it("fail a wrong expectation", function() assert.are.equal("blue", phases.name(1)) end)

  pending("have eclipses")
end)
