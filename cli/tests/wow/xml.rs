//! XML files.

use crate::Folder;

fn addon(xml: &str) -> Folder {
    Folder::with(&[
        ("A/A.toc", "UI\\main.xml\nlast.lua"),
        ("A/ui/main.xml", xml),
        ("A/last.lua", "print('last')"),
    ])
}

#[test]
fn scripts_and_includes_load_in_order() {
    let folder = addon(
        "<Ui xmlns='a' xsi:schemaLocation='b\n..\\c'><!-- <Script file='no.lua'/> -->
           <Script file='near.lua'/> <Include file='..\\more.xml'/> <Script file='last.lua'/>
           <Script>print(1 &lt; 2, <![CDATA['<&>']]>, (...))</Script>
         </Ui>",
    );
    folder.write("A/ui/near.lua", "print('near')");
    folder.write(
        "A/more.xml",
        b"\xEF\xBB\xBF<?xml version='1.0'?>\r\n<Ui><!-- \xFC --><Script>print('more')</Script></Ui>",
    );
    assert_eq!(folder.play("A"), "near, more, last, true <&> A, last");
}

#[test]
fn frames_get_templates_mixins_and_handlers() {
    let folder = addon(
        "<Ui><Script>Mix = { Load = function(self) print('load', self.size, self.Label:GetText()) end }</Script>
           <Button name='Base' virtual='true' mixin='Mix'>
             <KeyValues><KeyValue key='size' value='3' type='number'/></KeyValues>
             <Layers><Layer><FontString name='$parentText' parentKey='Label' text='hi'/></Layer></Layers>
             <Scripts><OnLoad method='Load'/><OnClick>print(self:GetName(), button)</OnClick></Scripts>
           </Button>
           <Frame name='Main' parent='UIParent' hidden='true'>
             <Frames><Button name='$parentOne' inherits='Base'/></Frames>
             <Scripts>
               <OnLoad>self:RegisterEvent('PLAYER_LOGIN') MainOne:Click()</OnLoad>
               <OnEvent>print(event, MainOneText:IsVisible()) CreateFrame('Button', 'Two', nil, 'Base'):Click('X')</OnEvent>
             </Scripts>
           </Frame></Ui>",
    );
    assert_eq!(folder.play("A"), "load 3 hi, MainOne LeftButton, last, PLAYER_LOGIN false, load 3 hi, Two X");
}

#[test]
fn faults_have_their_lines_and_stop_nothing_else() {
    let cases = [
        ("<Ui>\n<Script file='gone.lua'/></Ui>", "main.xml:2: cannot find gone.lua"),
        ("<Ui>\n\n<Frame></Ui>", "main.xml:3: "),
        ("<Ui><Include file='MAIN.xml'/></Ui>", "includes itself"),
        ("<Ui>\n<Script>\nerror('inline')</Script></Ui>", "main.xml:3: inline"),
        (
            "<Ui><Frame><Scripts>\n<OnLoad>\nerror('handler')</OnLoad></Scripts></Frame></Ui>",
            "main.xml:3: handler",
        ),
        (&"<Ui>".repeat(1000), "nested more than"),
        (
            "<Ui><Frame name='T' virtual='true'><Frames><Frame inherits='T'/></Frames></Frame><Frame inherits='T'/></Ui>",
            "too deeply",
        ),
    ];
    for (xml, message) in cases {
        let outcome = addon(xml).wow("A");
        outcome.reports(1, &[message]);
        assert_eq!(outcome.output, "last\n");
    }
}
