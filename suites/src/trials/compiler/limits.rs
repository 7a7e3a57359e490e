//! Sources on either side of each limit of the compiler, and of each change of encoding.

/// `count` copies of `pattern`, with `#` standing for the copy's number.
fn numbered(count: usize, pattern: &str) -> String {
    (1..=count).map(|number| pattern.replace('#', &number.to_string())).collect()
}

pub(super) fn sources() -> Vec<String> {
    let mut sources = Vec::new();
    let mut at = |counts: &[usize], source: &dyn Fn(usize) -> String| {
        sources.extend(counts.iter().map(|&count| source(count)));
    };

    for (start, open, middle, close) in [
        ("return ", "(", "1", ")"),
        ("return ", "{", "a", "}"),
        ("return ", "- ", "a", ""),
        ("return ", "a^", "a", ""),
        ("", "do ", "", " end"),
        ("", "if a then ", "a=1", " end"),
        ("", "while a do ", "if a then break end", " end"),
        ("", "local function f() ", "", " end"),
        ("", "a,", "a=1", ""),
        ("global ", "a,", "a=1", ""),
    ] {
        at(&[194, 195, 196, 197, 198, 199, 200], &|n| {
            format!("{start}{}{middle}{}", open.repeat(n), close.repeat(n))
        });
    }
    at(&[198, 199, 200], &|n| numbered(n, "::l#::\n"));

    at(&[200, 201], &|n| numbered(n, "local a#\n"));
    at(&[200, 201], &|n| numbered(n, "local a# <const> = 1\n"));
    at(&[199, 200], &|n| format!("\nfunction t:f({}...) end", numbered(n, "a#,\n")));
    at(&[195, 196, 197, 198], &|n| numbered(n, "local a#\n") + "for i = 1, 2\ndo end for k in\nf\ndo end");
    at(&[32767, 32768], &|n| "do local a end ".repeat(n));
    at(&[32766, 32767], &|n| "global * ".repeat(n));
    at(&[32767, 32768], &|n| format!("while a do {} end", "do break end ".repeat(n)));
    at(&[60, 61], &|n| {
        format!("{} return function()\nreturn {}1 end", numbered(n, "local a#\n"), numbered(n, "a#+"))
    });
    at(&[127, 128], &|n| {
        let (outer, inner) = (numbered(n, "local a#\n"), numbered(n, "local b#\n"));
        format!("{outer} function f() {inner} function g()\nreturn {}x end end", numbered(n, "a#+b#+"))
    });
    at(&[247, 248, 252, 253, 254], &|n| format!("f({}...)", numbered(n, "#,\n")));
    at(&[248, 249, 253, 254, 255], &|n| format!("return {}a", numbered(n, "#,\n")));
    at(&[90, 100, 180], &|n| format!("{} return {{{}}}", numbered(n, "local a#\n"), numbered(60, "#,")));

    let uses =
        "a.b = a.c + 7e300, a[true], 5.5 < a, a == nil, a ~= 'x'; a:m(1); g = false; a = a % 123456789";
    at(&[250, 253, 254, 255, 256, 257], &|n| format!("local a = {{{}}} {uses}", numbered(n, "'s#',")));
    at(&[131_070, 262_140], &|n| format!("local a = {{{}}} {uses}", numbered(n, "#.5,")));
    at(&[255, 256, 301, 1024, 1075, 25550, 25551, 26950], &|n| {
        format!("local a = {{{}}} local b", "1,".repeat(n))
    });
    at(&[131_069, 131_070, 131_071, 131_072], &|n| format!("local a while a do {} end", "a=1 ".repeat(n)));
    at(&[131_069, 131_070, 131_071, 131_072], &|n| format!("local a for i=1,2 do {} end", "a=1 ".repeat(n)));
    at(&[131_072], &|n| format!("local a {}", "a=function() end ".repeat(n)));
    at(&[126, 127, 128, 129], &|n| format!("a = b{0}+{0}c{0}f({0}){0}return not{0}a and b", "\n".repeat(n)));
    at(&[40, 41, 253, 254], &|n| format!("a.{0} = '{0}' a:{0}() {0} = {0}", "x".repeat(n)));
    sources
}
