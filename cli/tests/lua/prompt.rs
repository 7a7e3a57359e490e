//! Interactive mode, with its input from a pipe.

use crate::sandbox::Sandbox;

/// The transcript after the version line, with errors in place.
fn transcript(version: &str, input: &str) -> String {
    let output = Sandbox::new().with_file("input", input).output(&format!("lua{version} -i < input 2>&1"));
    output.split_once('\n').unwrap().1.to_owned()
}

#[test]
fn expressions_show_their_values() {
    assert_eq!(transcript("5.3", "1 + 1, nil\n"), "> 1 + 1, nil\n2\tnil\n> \n");
    assert_eq!(transcript("5.2", "1 + 1\n"), "> 1 + 1\nstdin:1: unexpected symbol near '1'\n> \n");
}

#[test]
fn equals_stands_for_return() {
    assert_eq!(transcript("5.4", "= 1 +\n2\n"), "> = 1 +\n>> 2\n3\n> \n");
    assert_eq!(transcript("5.5", "= 1\n"), "> = 1\nstdin:1: unexpected symbol near '='\n> \n");
}

#[test]
fn an_unfinished_statement_continues() {
    assert_eq!(transcript("5.1", "x =\n5\n=x"), "> x =\n>> 5\n> =x\n5\n> \n");
    assert_eq!(transcript("5.4", "x ="), "> x =\n>> stdin:1: unexpected symbol near <eof>\n> \n");
}

#[test]
fn prompts_can_be_changed() {
    assert_eq!(transcript("5.1", "_PROMPT = 'lua: '\n"), "> _PROMPT = 'lua: '\nlua: \n");
}

#[test]
fn locals_get_a_warning() {
    let warning = "warning: locals do not survive across lines in interactive mode";
    assert_eq!(
        transcript("5.5", " local x\nlocal1 = 1\n"),
        format!(">  local x\n{warning}\n> local1 = 1\n> \n")
    );
}
