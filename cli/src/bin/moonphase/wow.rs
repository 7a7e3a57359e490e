//! `moonphase wow`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use profiles::wow::{Character, GameType, Wow};

/// Loads World of Warcraft add-ons as the game does, logs in, lets time pass, and logs out.
///
/// It ends with the errors, and with the names of the game that were read and are not simulated. The exit status is
/// 1 if there was an error, and 2 if the session could not start.
#[derive(Args)]
pub struct Options {
    /// The folder of an add-on, or a folder of them.
    #[arg(value_name = "PATH", required = true)]
    folders: Vec<PathBuf>,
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
    /// Look here for the libraries that an add-on's checkout lacks.
    #[arg(long, value_name = "DIR")]
    libs: Vec<PathBuf>,
    /// Load this add-on although it is disabled by default.
    #[arg(long, value_name = "NAME")]
    enable: Vec<String>,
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
    player: Player,
}

#[derive(Args)]
#[command(next_help_heading = "The game and the character")]
struct Player {
    /// The kind of game.
    #[arg(long, visible_alias = "game-type", default_value_t, ignore_case = true, value_parser = game_types())]
    game: GameType,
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

impl From<Options> for ::wow::Options {
    fn from(options: Options) -> ::wow::Options {
        let Player { game, locale, character: name, realm, class, race, faction, region } = options.player;
        ::wow::Options {
            game: Wow {
                keeps_libraries: options.keep_libs,
                formats_wide_integers: options.wide_integers,
                locale,
                game_type: game,
                character: Character { name, realm, class, race, faction, region },
                ..Wow::default()
            },
            folders: options.folders,
            libraries: options.libs,
            enabled: options.enable,
            stubs: options.stubs,
            scripts: options.script,
            saved: options.saved,
            seconds: options.seconds,
        }
    }
}

pub fn run(options: Options) -> Result<ExitCode> {
    let report = if options.list {
        let (files, report) = ::wow::list(&options.into())?;
        crate::print(&files.iter().map(|file| format!("{}\n", file.display())).collect::<String>())?;
        report
    } else {
        ::wow::run(&options.into())?
    };
    eprint!("{report}");
    Ok(if report.has_errors() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
