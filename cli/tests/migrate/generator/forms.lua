-- Lists of forms to choose from. A form is a template (see template.lua) or a function of a scope that returns code.

local random = require "random"

local forms = {}

-- A group of forms that may stand in a list, for the files that meet all of `conditions`:
--
--     name     the old version has this feature, or the file or project this trait
--     -name    it does not
--     =name    the old version has the feature; so does the new one, unless the project is daring
function forms.when(conditions, group)
  group.conditions = conditions
  return group
end

local function meets(file, conditions)
  for sign, name in conditions:gmatch("([-=]?)([%w_]+)") do
    local holds = file:has(name)
    if sign == "-" then holds = not holds end
    if sign == "=" then holds = holds and (file.project.to[name] or file:has("daring")) end
    if not holds then return false end
  end
  return true
end

local function collect(file, list, allowed)
  for _, form in ipairs(list) do
    if type(form) ~= "table" then
      allowed[#allowed + 1] = form
    elseif meets(file, form.conditions or "") then
      collect(file, form, allowed)
    end
  end
  return allowed
end

-- One of the forms in `list` that `file` may use.
function forms.choose(file, list)
  file.allowed[list] = file.allowed[list] or collect(file, list, {})
  return random.pick(file.allowed[list])
end

return forms
