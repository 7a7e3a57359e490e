//! Random programs for a compiler. They mean nothing, and a third of them are damaged on purpose.

use semantics::rules::syntax::SyntaxRules;
use semantics::{LuaVersion, Rules};

use crate::random::Random;

const NAMES: &str = "a b c a b c d e self arg _ENV global aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const NUMERALS: &str = "0 1 2 3 0 1 2 0.0 1.0 2.0 0.5 127 128 129 255 256 127.0 65535 65536 65537 1e308 1e309 0xff \
    1.0000000000000002 2.220446049250313e-16 9007199254740992 9007199254740992.0 9007199254740994 \
    9223372036854775807 9223372036854775808 1.7976931348623157e308 .5e-1 0x1p4";
const STRINGS: &str = r#"'a' "b" '' [[a]] [=[]]]=] '\0\0\0\0\0\0\0\0' "\65\n\\" '1'"#;
/// What is put into damaged programs.
const DEBRIS: &str = r#"end do then until else ( ) { } [ ] = , ; : :: . .. ... < > * ~ // goto break return local global
    function for in x 1x 1e 1e+ 0x 0x.p1 1..2 3_ .0x1 "a 'a\ "\x4" "\xg" "\256" "\2567" "\q" "\u" "\u{" "\u{}" "\u{41}"
    "\u{7FFFFFFF}" "\u{80000000}" "\u{110000}" "\u{800}\u{12 "a\z [[ [=[ [== --[[ --[=[ [[[[]] ]] -- $ é <const> <close> <x>"#;

pub(super) fn generate(version: LuaVersion, seed: u64) -> Vec<u8> {
    let rules = Rules::new(version, false).syntax;
    let mut writer = Writer {
        random: Random::new(seed),
        rules,
        words: Vec::new(),
        in_loop: false,
        is_vararg: true,
        labels: Vec::new(),
    };
    if writer.random.one_in(8) {
        // Crowd the table of constants.
        let constants: String =
            (0..245 + writer.random.below(12)).map(|number| format!("'{number}',")).collect();
        writer.words.push(format!("e = {{{constants}}}"));
    }
    writer.block(3);
    if writer.random.one_in(3) {
        writer.damage();
    }
    let mut source = Vec::new();
    for word in std::mem::take(&mut writer.words) {
        let breaks_line = writer.random.one_in(4)
            && !(word == "(" && rules.ambiguous_call_is_error && !writer.random.one_in(30));
        source
            .extend(if breaks_line { writer.pick("\n \n \r\n \n\r \r --\n --[[\n]]") } else { " " }.bytes());
        source.extend(word.bytes());
    }
    source
}

struct Writer {
    random: Random,
    rules: SyntaxRules,
    words: Vec<String>,
    in_loop: bool,
    is_vararg: bool,
    /// The labels of the blocks around, including those still to be written.
    labels: Vec<String>,
}

impl Writer {
    fn pick(&mut self, choices: &'static str) -> &'static str {
        let choices: Vec<_> = choices.split(' ').filter(|choice| !choice.is_empty()).collect();
        self.random.pick::<&str>(&choices)
    }

    fn any(&mut self, choices: &'static str) {
        let word = self.pick(choices);
        self.words.push(word.into());
    }

    /// Writes a template, in which capital letters stand for parts of the grammar.
    fn write(&mut self, template: &str, depth: u32) {
        let inner = depth.saturating_sub(1);
        for word in template.split(' ') {
            match word {
                "N" => self.any(NAMES),
                "A" if self.rules.attributes && self.random.one_in(5) => {
                    self.any("<const> <const> <const> <close>")
                }
                "A" => {}
                "E" => self.expression(inner),
                "E*" => self.list("E", depth),
                "N*" => self.list("N", depth),
                "L*" => self.list("N A", depth),
                "V*" => self.list("V", depth),
                "V" => self.choose(&["N", "N", "N . N", "N [ E ]", "P . N"], depth),
                "P" if depth == 0 => self.any(NAMES),
                "P" => self.choose(&["N", "V", "C", "( E )"], inner),
                "C" => self.choose(&["P ( )", "P ( E* )", "P ( E* )", "P : N ( E* )", "P T", "P 'a'"], depth),
                "T" => self.choose(
                    &["{ }", "{ E* }", "{ N = E , E* }", "{ E ; [ E ] = E , }", "{ E , N = E ; E }"],
                    depth,
                ),
                "B" => self.block(inner),
                "LOOP" => {
                    let outer = std::mem::replace(&mut self.in_loop, true);
                    self.block(inner);
                    self.in_loop = outer;
                }
                "F" => self.function(inner),
                word => self.words.push(word.into()),
            }
        }
    }

    fn choose(&mut self, templates: &[&str], depth: u32) {
        let template = *self.random.pick(templates);
        self.write(template, depth);
    }

    fn list(&mut self, template: &str, depth: u32) {
        self.write(template, depth);
        while self.random.below(5) < 2 {
            self.write(&format!(", {template}"), depth);
        }
    }

    fn function(&mut self, depth: u32) {
        let is_vararg = self.random.one_in(3);
        let parameters: &[&str] = match is_vararg {
            true if self.rules.named_varargs => &["( ... )", "( ... N )", "( N* , ... N )"],
            true => &["( ... )", "( N* , ... )"],
            false => &["( )", "( N* )"],
        };
        self.choose(parameters, 0);
        let outer = (self.in_loop, self.is_vararg, std::mem::take(&mut self.labels));
        (self.in_loop, self.is_vararg) = (false, is_vararg);
        self.block(depth);
        (self.in_loop, self.is_vararg, self.labels) = outer;
        self.write("end", 0);
    }

    fn expression(&mut self, depth: u32) {
        match self.random.below(if depth == 0 { 9 } else { 22 }) {
            0..=2 => self.any(NUMERALS),
            3 => self.any(STRINGS),
            4 => self.any("nil true false"),
            5 if self.is_vararg => self.any("..."),
            5..=8 => self.any(NAMES),
            9 => self.choose(&["T", "function F"], depth),
            10 | 11 => self.choose(&["V", "C"], depth),
            12 | 13 => self.write("( E )", depth + 1),
            14 | 15 => {
                self.any(if self.rules.integer_operators { "- - not not # ~" } else { "- - not not #" });
                self.expression(depth - 1);
            }
            kind => {
                self.expression(depth - 1);
                self.any(match kind {
                    16 | 17 => "and or",
                    18 => "== ~= < <= > >=",
                    19 if self.rules.integer_operators => "// & | ~ << >>",
                    _ => "+ - * / % ^ ..",
                });
                self.expression(depth - 1);
            }
        }
    }

    fn block(&mut self, depth: u32) {
        let count = self.random.below(depth as usize + 3);
        let label = (self.rules.goto && self.random.one_in(3))
            .then(|| format!("l{}", self.labels.len() + self.random.below(40) / 39));
        let label_place = if self.random.one_in(2) { count } else { self.random.below(count + 1) };
        self.labels.extend(label.clone());
        for place in 0..=count {
            if let Some(label) = label.as_ref().filter(|_| place == label_place) {
                self.write(&format!(":: {label} ::"), 0);
            }
            if place < count {
                self.statement(depth);
            }
        }
        self.labels.truncate(self.labels.len() - usize::from(label.is_some()));
        match self.random.below(12) {
            0 => self.choose(&["return", "return E* ;", "return C"], 2),
            1 | 2 if self.in_loop => self.write("break", 0),
            _ => {}
        }
    }

    fn statement(&mut self, depth: u32) {
        let simple = ["local L*", "local L* = E*", "local N A = E", "V* = E*", "V = E", "N ( E* )", "C"];
        // 5.2 reads past its list of locals if surplus values are followed at once by a local function.
        let is_fragile = self.rules.empty_statement && !self.rules.loop_drops_surplus;
        let compound = [
            "do B end",
            "if E then B end",
            "if E then B else B end",
            "if E then B elseif E then B else B end",
            "while E do LOOP end",
            "repeat LOOP until E",
            "for N = E , E do LOOP end",
            "for N = E , E , E do LOOP end",
            if is_fragile { "for N* in E* do ; LOOP end" } else { "for N* in E* do LOOP end" },
            "local function N F",
            "function N F",
            "function N . N : N F",
        ];
        let globals =
            ["global *", "global L* global *", "global N* = E* global *", "global function N F global *"];
        match self.random.below(16) {
            0 | 1 if !self.labels.is_empty() => {
                let index = self.random.below(self.labels.len());
                self.write(&format!("goto {}", self.labels[index]), 0);
            }
            2 if self.in_loop && !self.rules.break_ends_block => self.write("break", 0),
            3 if self.rules.global_declarations && self.random.one_in(2) => {
                self.choose(&globals, depth.min(2))
            }
            4..=9 if depth > 0 => self.choose(&compound, depth),
            _ => {
                let depth = self.random.below(5) as u32;
                self.choose(&simple, depth);
            }
        }
        if self.random.one_in(2) {
            self.write(";", 0);
        }
    }

    fn damage(&mut self) {
        let place = self.random.below(self.words.len() + 1);
        match self.random.below(8) {
            0 => self.words.truncate(place),
            1 if place < self.words.len() => _ = self.words.remove(place),
            2 => {
                let control = self.pick("\0 \x01 \x7F 1\0 .\0 '\0");
                self.words.insert(place, control.into());
            }
            _ => {
                let debris = self.pick(DEBRIS);
                self.words.insert(place, debris.into());
            }
        }
    }
}
