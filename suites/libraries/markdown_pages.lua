-- lua-markdown: each kind of block and span. It needs `setfenv`, so only 5.1 runs it.
local markdown = require("markdown")

print(markdown([[
Title
=====

## Phases ##

Some *emphasis*, **strength**, `code <b>`, an escaped \*star\*, AT&T and 1 < 2.
A [link](page.html "Title"), a [reference][moon] and ![an image](moon.png).

* one
* two
    1. nested
    2. again

- loose

- items

> A quotation
> > within another

	indented	with tabs
	& kept <as is>

---

<div>
*raw* HTML
</div>

[moon]: moon.html 'The moon'
]]))
print(#markdown(("A paragraph with _some_ **markup** and `code`.\n\n* a\n* b\n\n"):rep(200)))
