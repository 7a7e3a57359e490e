-- Where regions are: their anchors and sizes, and the rectangles that follow from those.
local game = ...
local _G, pairs, rawget, select, tonumber, tostring, type = _G, pairs, rawget, select, tonumber, tostring, type
local concat, upper, fail, state_of = table.concat, string.upper, game.fail, game.state_of
local Region = game.kinds.region.methods

local SCREEN_WIDTH, SCREEN_HEIGHT = 1920, 1080
local POINTS = { "TOPLEFT", "TOP", "TOPRIGHT", "LEFT", "CENTER", "RIGHT", "BOTTOMLEFT", "BOTTOM", "BOTTOMRIGHT" }
-- How far along a rectangle each point is, from the left and from the bottom.
local ACROSS, UP, NONE = {}, {}, {}
for index, point in pairs(POINTS) do
  ACROSS[point], UP[point] = (index - 1) % 3 / 2, 1 - math.floor((index - 1) / 3) / 2
end

-- It counts the changes that may move something, and so tells whether a rectangle is still right.
local moves = 0
function game.note_move() moves = moves + 1 end

-- The regions on a way by which `from` depends on `state`, the nearest to `state` first.
local function way_to(state, from, seen)
  seen[from] = true
  for _, anchor in pairs(from.anchors or NONE) do
    local relative = anchor.relative
    local way = relative == state and {} or relative and not seen[relative] and way_to(state, relative, seen)
    if way then
      way[#way + 1] = from
      return way
    end
  end
end

local function refuse_cycle(state, relative, method)
  local way = relative ~= state and state.has_dependants and way_to(state, relative, {})
  if relative ~= state and not way then return end
  local reason = way and "Cannot anchor to a region dependent on it" or "Cannot anchor to itself"
  local heading = "Action[SetPoint] failed because[%s]: attempted from: %s:%s."
  local lines = { heading:format(reason, state.name or state.kind.name, method) }
  local function label(region) return "[" .. (region.name or game.address(region)) .. "]" end
  if way then lines[2], lines[3] = "Relative: " .. label(relative), "Dependent: " .. label(way[1]) end
  for index = 2, way and #way or 0 do lines[4], lines[index + 3] = "Dependent ancestors:", label(way[index]) end
  game.refuse(concat(lines, "\n"))
end

-- A `relative` of nil is the screen.
local function set_anchor(state, point, relative, relative_point, x, y, method)
  if relative then
    refuse_cycle(state, relative, method or "SetPoint")
    relative.has_dependants = true
  end
  state.anchors = state.anchors or {}
  state.anchors[point] = { relative = relative, point = relative_point, x = x, y = y }
  moves = moves + 1
end
game.set_anchor = set_anchor

local function region_argument(state, method, given)
  if type(given) ~= "string" then
    local region = state_of(given)
    return region and region.kind.ancestry.region and region or fail(state, method, "Wrong object type for function")
  end
  local region = state_of(rawget(_G, game.resolve_name(given, state.parent)))
  -- Without the game's own frames, it may be one of them.
  return region or game.has_interface and fail(state, method, "Couldn't find region named '" .. given .. "'")
    or state.parent
end

function Region:SetPoint(point, ...)
  if type(point) ~= "string" then
    fail(self, "SetPoint", 'Usage: ("point" [, region or nil] [, "relativePoint"] [, offsetX, offsetY]')
  end
  if not UP[upper(point)] then fail(self, "SetPoint", "Invalid region point " .. point) end
  local relative, given, relative_point, x, y = self.parent, ...
  if tonumber(given or "") then
    relative_point, x, y = nil, given, relative_point
  else
    if given then relative = region_argument(self, "SetPoint", given) end
    if tonumber(relative_point or "") then relative_point, x, y = nil, relative_point, x end
  end
  relative_point = relative_point or point
  if not UP[upper(tostring(relative_point))] then
    fail(self, "SetPoint", "Unknown region point " .. tostring(relative_point))
  end
  set_anchor(self, upper(point), relative, upper(relative_point), tonumber(x or 0) or 0, tonumber(y or 0) or 0)
end

function Region:SetAllPoints(...)
  local given, relative = ..., self.parent
  if given ~= nil and type(given) ~= "boolean" then relative = region_argument(self, "SetAllPoints", given) end
  if given == nil and select("#", ...) > 0 then relative = nil end
  if relative then refuse_cycle(self, relative, "SetAllPoints") end
  self.anchors = nil
  set_anchor(self, "TOPLEFT", relative, "TOPLEFT", 0, 0)
  set_anchor(self, "BOTTOMRIGHT", relative, "BOTTOMRIGHT", 0, 0)
end

function Region:ClearAllPoints() self.anchors, self.has_rectangle, moves = nil, false, moves + 1 end

function Region:ClearPoint(point)
  if self.anchors then self.anchors[upper(point)], moves = nil, moves + 1 end
end

function Region:AdjustPointsOffset(x, y)
  for _, anchor in pairs(self.anchors or NONE) do anchor.x, anchor.y, moves = anchor.x + x, anchor.y + y, moves + 1 end
end

function Region:GetPointByName(point)
  local anchor = (self.anchors or NONE)[upper(point)]
  if anchor then return upper(point), game.widget_of(anchor.relative), anchor.point, anchor.x, anchor.y end
end

local function points_of(state)
  local points = {}
  for index = 1, #POINTS do points[#points + 1] = (state.anchors or NONE)[POINTS[index]] and POINTS[index] or nil end
  return points
end
function Region:GetNumPoints() return #points_of(self) end

function Region:GetPoint(index)
  local point = points_of(self)[math.max(tonumber(index or 1) or 1, 1)]
  if point then return Region.GetPointByName(self, point) end
end

function Region:SetWidth(width) self.width, moves = tonumber(width) or 0, moves + 1 end
function Region:SetHeight(height) self.height, moves = tonumber(height) or 0, moves + 1 end
function Region:SetSize(width, height)
  self.width, self.height, moves = tonumber(width) or 0, tonumber(height) or 0, moves + 1
end

-- Text with no size of its own has that of its letters.
local function own_size(state)
  local measure = state.kind.methods.GetStringWidth
  if not measure then return state.width, state.height end
  return state.width ~= 0 and state.width or measure(state),
    state.height ~= 0 and state.height or state.kind.methods.GetStringHeight(state)
end

-- The start and the length along one axis, from the positions that anchors give to its fractions.
local function extent(at, length)
  if at[0] and at[1] then return at[0], at[1] - at[0] end
  if length == 0 and at[0.5] and (at[0] or at[1]) then length = 2 * (at[0] and at[0.5] - at[0] or at[1] - at[0.5]) end
  return at[0] or at[1] and at[1] - length or at[0.5] and at[0.5] - length / 2, length
end

local SCREEN = { 0, 0, SCREEN_WIDTH, SCREEN_HEIGHT }

-- The left, bottom, width and height on the screen, if its anchors lead there.
local function rectangle(state)
  if state.measured_at == moves then return state.rectangle end
  local scale, across, up = Region.GetEffectiveScale(state), {}, {}
  for index = 1, #POINTS do
    local point = POINTS[index]
    local anchor = (state.anchors or NONE)[point]
    local base = anchor and (not anchor.relative and SCREEN or rectangle(anchor.relative))
    if base then
      across[ACROSS[point]] = across[ACROSS[point]] or base[1] + base[3] * ACROSS[anchor.point] + anchor.x * scale
      up[UP[point]] = up[UP[point]] or base[2] + base[4] * UP[anchor.point] + anchor.y * scale
    end
  end
  local own_width, own_height = own_size(state)
  local left, width = extent(across, own_width * scale)
  local bottom, height = extent(up, own_height * scale)
  state.rectangle = left and bottom and { left, bottom, width, height, scale = scale } or nil
  state.measured_at, state.has_rectangle = moves, state.rectangle ~= nil
  return state.rectangle
end

-- Defines a method that gives nothing for a region with no rectangle.
local function from_rectangle(name, answer)
  Region[name] = function(self)
    local box = rectangle(self)
    if box then return answer(box[1] / box.scale, box[2] / box.scale, box[3] / box.scale, box[4] / box.scale) end
  end
end
from_rectangle("GetRect", function(...) return ... end)
from_rectangle("GetLeft", function(left) return left end)
from_rectangle("GetBottom", function(_, bottom) return bottom end)
from_rectangle("GetRight", function(left, _, width) return left + width end)
from_rectangle("GetTop", function(_, bottom, _, height) return bottom + height end)
from_rectangle("GetCenter", function(left, bottom, width, height) return left + width / 2, bottom + height / 2 end)

function Region:GetScaledRect()
  local box = rectangle(self)
  if box then return box[1], box[2], box[3], box[4] end
end
function Region:IsRectValid() return self.has_rectangle or false end

local function size(state, ignores_anchors)
  local box = not ignores_anchors and rectangle(state)
  if box then return box[3] / box.scale, box[4] / box.scale end
  return own_size(state)
end
Region.GetSize = size
function Region:GetWidth(ignores_anchors) return (size(self, ignores_anchors)) end
function Region:GetHeight(ignores_anchors) return (select(2, size(self, ignores_anchors))) end

local watched, announced_at = game.roster(), 0

function game.watch_size(state, is_watched)
  watched:set(state, is_watched)
  moves = moves + 1
end

function game.has_moved() return announced_at ~= moves end

-- The game lays out what is visible once in each tick.
function game.announce_sizes()
  if announced_at == moves then return end
  announced_at = moves
  local frames, count = watched:snapshot()
  for index = 1, count do
    local frame = frames[index]
    if frame.is_visible and rectangle(frame) then
      local width, height = size(frame)
      if width ~= frame.announced_width or height ~= frame.announced_height then
        frame.announced_width, frame.announced_height = width, height
        game.run_script(frame, "OnSizeChanged", width, height)
      end
    end
  end
end

local function screen_scale()
  local parent = state_of(rawget(_G, "UIParent"))
  return parent and parent.scale or 1
end
function game.api.GetScreenWidth() return SCREEN_WIDTH / screen_scale() end
function game.api.GetScreenHeight() return SCREEN_HEIGHT / screen_scale() end
function game.api.GetPhysicalScreenSize() return SCREEN_WIDTH, SCREEN_HEIGHT end
