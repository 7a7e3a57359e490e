-- Textures, and the parts that frames hold by a role, such as a button's NormalTexture.
local game = ...
local pairs, select, tonumber, unpack, remove = pairs, select, tonumber, unpack, table.remove
local kind, state_of = game.kind, game.state_of

kind("LayeredRegion", "Region", { values = "DrawLayer=ARTWORK,0 VertexColor=1,1,1,1" })

local Base = kind("TextureBase", "LayeredRegion", {
  values = "BlendMode=BLEND Rotation=0 Desaturation=0",
  flags = "SetDesaturated/IsDesaturated SetHorizTile/GetHorizTile SetVertTile/GetVertTile",
  ignored = "SetGradient SetMask SetSnapToPixelGrid SetTexelSnappingBias SetVertexOffset",
})

function Base:SetTexture(file)
  self.file, self.atlas = tonumber(file or "") or file or nil, nil
  return true
end
function Base:GetTexture() return self.file end
Base.GetTextureFilePath = Base.GetTexture
function Base:GetTextureFileID() return tonumber(self.file or "") end
function Base:SetColorTexture() self.file, self.atlas = nil, nil end
function Base:GetAtlas() return self.atlas end

function Base:SetAtlas(atlas)
  self.file, self.atlas = nil, atlas
  return true
end

local WHOLE = { 0, 0, 0, 1, 1, 0, 1, 1 }
function Base:SetTexCoord(...)
  local left, right, top, bottom = ...
  self.corners = select("#", ...) >= 8 and { ... } or { left, top, left, bottom, right, top, right, bottom }
end
function Base:GetTexCoord() return unpack(self.corners or WHOLE, 1, 8) end

kind("MaskTexture", "TextureBase", {})
kind("Line", "TextureBase", { values = "Thickness=1 StartPoint EndPoint" })

local Texture = kind("Texture", "TextureBase", {})

function Texture:RemoveMaskTexture(mask)
  for index = #(self.masks or ""), 1, -1 do
    if self.masks[index] == mask then remove(self.masks, index) end
  end
end

function Texture:AddMaskTexture(mask)
  Texture.RemoveMaskTexture(self, mask)
  self.masks = self.masks or {}
  self.masks[#self.masks + 1] = mask
end
function Texture:GetMaskTexture(index) return self.masks and self.masks[index] end
function Texture:GetNumMaskTextures() return #(self.masks or "") end

-- A part that leaves its frame loses its roles there.
function game.release_part(state)
  local parts = state.parent and state.parent.parts or {}
  for role, part in pairs(parts) do
    if part == state then parts[role] = nil end
  end
end

function game.part(frame, role) return frame.parts and frame.parts[role] end

function game.set_part(frame, role, part)
  if part then game.reparent(part, frame) end
  frame.parts = frame.parts or {}
  frame.parts[role] = part
end

-- Gives a kind a texture, which its setter takes or makes. `placed` is called with the frame and each new one.
-- It returns a method that sets the texture to an atlas.
function game.add_texture(methods, role, placed)
  local function place(frame, given)
    local texture = state_of(given) or game.part(frame, role) or game.new("Texture", nil, frame)
    game.set_part(frame, role, texture)
    if not texture.anchors then Base.SetAllPoints(texture) end
    if placed then placed(frame, texture) end
    return texture
  end
  methods["Get" .. role] = function(self) return game.widget_of(game.part(self, role)) end
  methods["Set" .. role] = function(self, given)
    local texture = place(self, given)
    if not state_of(given) then Base.SetTexture(texture, given) end
  end
  return function(self, atlas) Base.SetAtlas(place(self), atlas) end
end
