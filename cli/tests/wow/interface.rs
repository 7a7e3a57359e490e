//! `--ui`, on a small interface of our own in the layout of the game's.

use super::Folder;

const DOCUMENTATION: &str = r#"
APIDocumentation:AddDocumentationTable({
  Name = "Weather", Type = "System", Namespace = "C_Weather",
  Functions = {
    { Name = "GetForecast", Type = "Function",
      Arguments = { { Name = "days", Type = "number", Nilable = false } },
      Returns = { { Name = "forecast", Type = "Forecast", Nilable = false } } },
  },
  Events = {
    { Name = "WeatherChanged", Type = "Event", LiteralName = "WEATHER_CHANGED" },
    { Name = "PlayerLogin", Type = "Event", LiteralName = "PLAYER_LOGIN" },
  },
  Tables = {
    { Name = "Sky", Type = "Enumeration", Fields = { { Name = "Clear", Type = "Sky", EnumValue = 3 } } },
    { Name = "Forecast", Type = "Structure",
      Fields = { { Name = "wind", Type = "number", Nilable = false }, { Name = "isWet", Type = "bool", Nilable = false } } },
  },
})"#;

const FRAMES: &str = r#"<Ui>
  <Frame name="UIParent"/>
  <Frame name="Gauge" intrinsic="true"><Scripts><OnLoad>self.order = "intrinsic"</OnLoad></Scripts></Frame>
  <Gauge name="PanelTemplate" virtual="true">
    <Scripts><OnLoad>self.order = self.order .. " template"</OnLoad></Scripts>
  </Gauge>
</Ui>"#;

/// With the add-on `A`, whose file is `code`.
fn game(code: &str) -> Folder {
    let folder =
        Folder::with(&[("ui/version.txt", "11.0.5.1"), ("A/A.toc", "main.lua"), ("A/main.lua", code)]);
    for (addon, manifest, files) in [
        ("APIDocumentationGenerated", "## LoadOnDemand: 1\n", &[("Weather.lua", DOCUMENTATION)][..]),
        (
            "FrameXML",
            "",
            &[("Frames.xml", FRAMES), ("Code.lua", "function Greet() return Greeting or 'hi' end")],
        ),
        ("Broken", "", &[("Broken.lua", "error('of the game')")]),
        ("Deprecated", "", &[("Deprecated_11_0_0.lua", "function GetWeather() end")]),
        (
            "Later",
            "## LoadOnDemand: 1\n",
            &[(
                "Later.xml",
                r#"<Ui><Frame name="Later"><Frames><Frame name="$parentTab"/></Frames></Frame></Ui>"#,
            )],
        ),
    ] {
        let place = format!("ui/Interface/AddOns/Blizzard_{addon}");
        let names = Vec::from_iter(files.iter().map(|(name, _)| *name)).join("\n");
        folder.write(&format!("{place}/Blizzard_{addon}.toc"), format!("{manifest}{names}"));
        files.iter().for_each(|(name, text)| folder.write(&format!("{place}/{name}"), text));
    }
    folder
}

#[test]
fn the_games_code_and_documentation_come_first() {
    let folder = game(
        "local forecast = C_Weather.GetForecast(1)
         print(Greet(), forecast.wind, forecast.isWet, Enum.Sky.Clear, (select(4, GetBuildInfo())))
         print(CreateFrame('Gauge', nil, UIParent, 'PanelTemplate').order)",
    );
    assert_eq!(folder.play("A --ui ui"), "hi 0 false 3 110005, intrinsic template");
    folder.wow("A --ui ui --game-errors").reports(0, &["Broken.lua:1: of the game"]);
    folder.wow("A").reports(1, &["With --ui DIR"]);
    folder.wow("A --ui A").reports(2, &["is not the game's interface code"]);
    folder.wow("A --ui ui --game Vanilla").reports(2, &["is not that of the game Vanilla"]);
}

#[test]
fn what_the_game_refuses_is_an_error_at_its_line() {
    for (mistake, message) in [
        ("frame:RegisterEvent('WEATHER_CHANGD')", "unknown event"),
        ("frame:SetScript('OnClik', print)", "OnClik"),
        ("frame:SetPoint('MIDDLE')", "MIDDLE"),
        ("CreateFrame('Frame', nil, nil, 'PanelTemplat')", "PanelTemplat"),
        ("C_Weather.GetForecast({})", "C_Weather.GetForecast(days)"),
        ("C_Weather.GetRain()", "GetRain"),
    ] {
        let folder = game(&format!(
            "local frame = CreateFrame('Frame') frame:RegisterEvent('WEATHER_CHANGED')\n{mistake}"
        ));
        folder.wow("A --ui ui").reports(1, &["Errors in A (1)", "main.lua:2:", message]);
    }
}

#[test]
fn taint_of_the_games_code_is_reported() {
    let folder = game("\nGreeting = 'hello'");
    folder.write("drive.lua", "Greet()");
    folder
        .wow("A --ui ui --taint --script drive.lua")
        .reports(0, &["Code.lua:1 reads Greeting, which A has written"]);
}

#[test]
fn a_check_finds_what_is_missing_or_deprecated() {
    let folder = game(
        "local NAME = 'Own' _G[NAME] = {} print(Own, Greet, LaterTab, C_Weather.GetForecast)
         local function never(frame)
           C_Weather.GetRain()
           GetWeather()
           frame:RegisterEvent('WEATHER_CHANGD')
           if Maybe then Maybe() end
         end",
    );
    let outcome = folder.wow("check A --ui ui");
    assert_eq!((outcome.code, outcome.output.matches("main.lua:").count()), (1, 3), "{outcome:#?}");
    for part in ["main.lua:3:", "`C_Weather.GetRain`", "game-deprecation", "main.lua:5:", "game-event"] {
        assert!(outcome.output.contains(part), "{outcome:#?}");
    }
    assert!(folder.wow("check A --ui ui --possible").output.contains("`Maybe`"));
    folder.wow("check A").reports(2, &["--ui"]);
}

#[test]
fn the_interpreter_loads_the_interface_too() {
    let code = "print(Greet(), IsLoggedIn(), C_AddOns.LoadAddOn('Blizzard_Later'), LaterTab:GetName(),
                C_AddOns.GetAddOnMetadata('Blizzard_Later', 'LoadOnDemand'))";
    let outcome = game("").run(env!("CARGO_BIN_EXE_lua"), &["--profile=wow", "--ui", "ui", "-e", code]);
    assert_eq!((outcome.code, &*outcome.output), (0, "hi true true LaterTab 1\n"), "{outcome:#?}");
}
