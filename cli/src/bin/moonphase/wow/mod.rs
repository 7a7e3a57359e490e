//! `moonphase wow`.

mod check;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use output::{Output, Replaces};
use profiles::wow::{Character, GameType, Wow};
use wow::{Interface, Report};

use crate::files::cannot_write;

/// Loads World of Warcraft add-ons as the game does, logs in, lets time pass, and logs out.
///
/// It ends with the errors of each add-on, and with the names of the game that were read and are not simulated. The
/// exit status is 1 if there was an error, and 2 if the session could not start.
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
pub struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    subject: Subject,
    /// Run this file before any add-on, to supply what the simulation lacks.
    #[arg(long, value_name = "FILE")]
    stubs: Vec<PathBuf>,
    /// Run this file after login. It can fire events, advance time and type commands.
    #[arg(long, value_name = "FILE")]
    script: Vec<PathBuf>,
    /// Read and write saved variables in this folder.
    #[arg(long, value_name = "DIR")]
    saved: Option<PathBuf>,
    /// Advance the clock by this much before logging out.
    #[arg(long, default_value_t = 10.0, value_parser = seconds)]
    seconds: f64,
    /// Stop the session after so many seconds of real time, and say where the code was. With 0 it is never stopped.
    #[arg(long, value_name = "SECONDS", default_value_t = 60.0, value_parser = seconds)]
    timeout: f64,
    /// Report where add-ons taint the game's code.
    #[arg(long)]
    taint: bool,
    /// Only list the Lua files in their order.
    #[arg(long)]
    list: bool,
    /// Keep io, os, require and the rest of what the game removes.
    #[arg(long)]
    keep_libs: bool,
    /// Let %d write numbers beyond 32 bits.
    #[arg(long)]
    wide_integers: bool,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Options),
}

/// The add-ons, and the game that they are for.
#[derive(Args)]
struct Subject {
    /// The folder of an add-on, or a folder of them.
    #[arg(value_name = "PATH", required = true)]
    folders: Vec<PathBuf>,
    /// Load the game's own interface code first, from this checkout or export of it.
    #[arg(long, value_name = "DIR")]
    ui: Option<PathBuf>,
    /// Look here for the libraries that an add-on's checkout lacks.
    #[arg(long, value_name = "DIR")]
    libs: Vec<PathBuf>,
    /// Load this add-on although it is disabled by default.
    #[arg(long, value_name = "NAME")]
    enable: Vec<String>,
    #[command(flatten)]
    player: Player,
}

#[derive(Args)]
#[command(next_help_heading = "Reporting")]
struct Reporting {
    /// Also write the report as JSON to this file.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write it as JUnit's XML to this file.
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Accept the errors that this file lists.
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// First write the errors of this run to the file of --baseline.
    #[arg(long, requires = "baseline")]
    write_baseline: bool,
    /// List the errors within the game's own code too.
    #[arg(long)]
    game_errors: bool,
}

#[derive(Args)]
#[command(next_help_heading = "The game and the character")]
struct Player {
    /// The kind of game. The default is that of --ui if it states its version, and else Standard.
    #[arg(long, visible_alias = "game-type", ignore_case = true, value_parser = game_types())]
    game: Option<GameType>,
    /// Its version as manifests write it, such as 110005. The default is that of --ui, or a recent one.
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(u32).range(10000..1_000_000))]
    interface: Option<u32>,
    /// The language of its text.
    #[arg(long, default_value_t = Wow::default().locale, value_parser = Wow::LOCALES)]
    locale: String,
    /// The character's name.
    #[arg(long, value_name = "NAME", default_value_t = Character::default().name)]
    character: String,
    /// Its realm.
    #[arg(long, default_value_t = Character::default().realm)]
    realm: String,
    /// Its class, in English.
    #[arg(long, default_value_t = Character::default().class)]
    class: String,
    /// Its race, in English.
    #[arg(long, default_value_t = Character::default().race)]
    race: String,
    /// Its faction.
    #[arg(long, default_value_t = Character::default().faction, value_parser = ["Alliance", "Horde", "Neutral"])]
    faction: String,
    /// Its region, from 1 to 5: US, KR, EU, TW or CN.
    #[arg(long, default_value_t = Character::default().region, value_parser = clap::value_parser!(u8).range(1..=5))]
    region: u8,
}

fn game_types() -> impl TypedValueParser<Value = GameType> {
    PossibleValuesParser::new(GameType::all().map(<&str>::from)).try_map(|name| name.parse::<GameType>())
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("expected a number from 0 to 1e9")
}

impl Subject {
    fn open(self, mut game: Wow) -> Result<wow::Options> {
        let Player {
            game: game_type,
            interface,
            locale,
            character: name,
            realm,
            class,
            race,
            faction,
            region,
        } = self.player;
        game.locale = locale;
        game.character = Character { name, realm, class, race, faction, region };
        game.game_type = game_type.or(interface.map(GameType::of_interface)).unwrap_or_default();
        game.interface = interface;
        let interface = self.ui.map(|root| Interface::open(&root, game_type, &mut game)).transpose()?;
        Ok(wow::Options {
            game,
            interface,
            folders: self.folders,
            libraries: self.libs,
            enabled: self.enable,
            ..Default::default()
        })
    }
}

/// A form of the report, and how to know an earlier one.
type Form = (fn(&Report) -> String, &'static (dyn Fn(&[u8]) -> bool + Sync));

fn output<'a>(path: &'a Path, (_, test): Form) -> Output<'a> {
    Output::new(path, Replaces::Earlier { kind: "a report in that form", test })
}

fn write(path: &Path, form: Form, report: &Report) -> Result<()> {
    output(path, form).write(form.0(report).as_bytes()).with_context(|| cannot_write(path))
}

impl Reporting {
    const BASELINE: Form = (Report::to_baseline, &Report::is_baseline);

    fn files(&self) -> impl Iterator<Item = (&Path, Form)> {
        let forms: [(_, Form); 2] = [
            (&self.json, (Report::to_json, &Report::is_json)),
            (&self.junit, (Report::to_junit, &Report::is_junit)),
        ];
        forms.into_iter().filter_map(|(path, form)| Some((path.as_deref()?, form)))
    }

    fn new_baseline(&self) -> Option<&Path> {
        self.baseline.as_deref().filter(|_| self.write_baseline)
    }

    fn accept(&self, report: &mut Report) -> Result<()> {
        let Some(path) = &self.baseline else { return Ok(()) };
        let read = fs::read(path).map_err(anyhow::Error::from).and_then(|text| report.accept(&text));
        read.with_context(|| format!("cannot read the baseline {}", path.display()))
    }

    /// A refusal must not come after the session has replaced its saved variables.
    fn check(&self) -> Result<()> {
        for (path, form) in self.files().chain(self.new_baseline().map(|path| (path, Self::BASELINE))) {
            output(path, form).check().with_context(|| cannot_write(path))?;
        }
        if self.write_baseline { Ok(()) } else { self.accept(&mut Report::default()) }
    }

    fn show(&self, mut report: Report) -> Result<ExitCode> {
        self.new_baseline().map(|path| write(path, Self::BASELINE, &report)).transpose()?;
        self.accept(&mut report)?;
        if self.game_errors {
            report.show_game_errors();
        }
        eprint!("{report}");
        self.files().try_for_each(|(path, form)| write(path, form, &report))?;
        Ok(if report.has_errors() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

pub fn run(options: Options) -> Result<ExitCode> {
    if let Some(Command::Check(options)) = options.command {
        return check::run(options);
    }
    options.reporting.check()?;
    let game = Wow {
        keeps_libraries: options.keep_libs,
        formats_wide_integers: options.wide_integers,
        // Libraries ask whether a function is secure, and the game's code goes by the answers too.
        tracks_taint: options.taint || options.subject.ui.is_some(),
        ..Wow::default()
    };
    let session = wow::Options {
        stubs: options.stubs,
        scripts: options.script,
        saved: options.saved,
        seconds: options.seconds,
        timeout: Some(Duration::from_secs_f64(options.timeout)).filter(|timeout| !timeout.is_zero()),
        ..options.subject.open(game)?
    };
    let mut report = if options.list {
        let (files, report) = wow::list(&session)?;
        crate::print(&files.iter().map(|file| format!("{}\n", file.display())).collect::<String>())?;
        report
    } else {
        wow::run(&session)?
    };
    if !options.taint {
        report.leave_out_taint();
    }
    options.reporting.show(report)
}
