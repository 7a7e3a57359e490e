-- Lupa, an engine for Jinja templates, renders a catalogue. The spam filter Rspamd carries it.
local support = require("support")
support.search(support.unpacked("debian/rspamd") .. "/usr/share/rspamd/lualib")
local lupa = require("lupa")

local template = [[
{% macro price(cents, sale=false) %}
  <b class="{{ sale and 'sale' or 'plain' }}">{{ '%.2f'|format(cents / 100) }}</b>
{% endmacro %}
<h1>{{ title|title|escape }}</h1>
{% for shelf in shelves %}
  <h2>{{ loop.index }}. {{ shelf.name|upper }}</h2>
  <p>{{ shelf.books|length }} books, {{ shelf.books|sum('pages') }} pages</p>
  {% for book in shelf.books|sort(false, false, 'title') if book.stock > 0 %}
    {% set sale = is_divisibleby(book.stock, 3) %}
    <li class="{{ loop.cycle('odd', 'even') }}">{{ book.title|capitalize|escape }} {{ price(book.cents, sale) }}
    {% if book.stock < 3 %}few left{% elseif sale %}on sale{% else %}{{ book.stock }} in stock{% endif %}
    {# The blurb may hold markup. #}
    <p>{{ book.blurb|striptags|truncate(40) }} ({{ book.blurb|wordcount }} words)</p>
    <a href="/find?tags={{ book.tags|join(' ')|urlencode }}">{{ book.tags|map('title')|join(', ') }}</a></li>
  {% else %}
    <p>Sold out</p>
  {% endfor %}
{% endfor %}
]]

local random = support.random(5)
local words = { "tide", "crater", "orbit", "dust & ice", "<i>eclipse</i>", "harvest", "apogee", "basalt", "night" }
local function phrase(length)
  local chosen = {}
  for i = 1, length do chosen[i] = words[random(#words)] end
  return table.concat(chosen, " ")
end

local shelves = {}
for i = 1, 12 do
  local books = {}
  for number = 1, 15 do
    books[number] = {
      title = phrase(3) .. " " .. number,
      blurb = phrase(12),
      tags = { phrase(1), phrase(1), phrase(1) },
      pages = 80 + random(500),
      cents = 300 + random(4000),
      stock = random(12) - 1,
    }
  end
  shelves[i] = { name = phrase(2), books = books }
end

support.report_rounds(60, function()
  return lupa.expand(template, { title = "books of the moon", shelves = shelves })
end)
