//! Control of the garbage collector.

use semantics::rules::library::ParameterPrecision;
use strum::{EnumString, IntoStaticStr};
use vm::{GcMode, GcParameter};

use crate::prelude::*;

#[derive(Clone, Copy, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Request {
    Collect,
    Count,
    Step,
    Stop,
    Restart,
    IsRunning,
    Incremental,
    Generational,
    SetPause,
    SetStepMul,
    SetMajorInc,
    Param,
}

/// The parameters that `collectgarbage("param", ...)` names.
#[derive(Clone, Copy, EnumString)]
#[strum(serialize_all = "lowercase")]
enum ParameterName {
    Pause,
    StepMul,
    StepSize,
    MinorMul,
    MinorMajor,
    MajorMinor,
}

impl From<ParameterName> for GcParameter {
    fn from(name: ParameterName) -> Self {
        match name {
            ParameterName::Pause => Self::Pause,
            ParameterName::StepMul => Self::StepMultiplier,
            ParameterName::StepSize => Self::StepSize,
            ParameterName::MinorMul => Self::MinorMultiplier,
            ParameterName::MinorMajor => Self::MinorToMajor,
            ParameterName::MajorMinor => Self::MajorToMinor,
        }
    }
}

/// What a full collection pays towards a budget. The size of the heap depends on what is compiled, so it has no say.
const COLLECTION_COST: usize = 10_000;

/// `gcinfo()`: the memory in use, in whole kilobytes.
#[lua_fn("gcinfo", versions = V51)]
pub(super) fn gcinfo(lua: &Lua) -> usize {
    lua.gc_count() / 1024
}

/// `collectgarbage([option, ...])`.
#[lua_fn("collectgarbage", versions = V51..)]
pub(super) fn collectgarbage(lua: &mut Lua) -> Result<usize> {
    let request = request(lua)?;
    let rules = &lua.rules().library;
    if rules.collector_checks_unused_argument {
        amount(lua, 2)?;
    }
    if rules.collector_refuses_finalizers && lua.gc_in_finalizer() {
        return Value::Nil.push_all(lua);
    }
    match request {
        Request::Collect => lua.spend(COLLECTION_COST).and_then(|()| lua.gc_collect())?,
        Request::Stop => lua.gc_set_running(false),
        Request::Restart => lua.gc_set_running(true),
        Request::Count => return count(lua),
        Request::Step => return step(lua)?.push_all(lua),
        Request::IsRunning => return lua.gc_is_running().push_all(lua),
        Request::Incremental => return set_mode(lua, GcMode::Incremental),
        Request::Generational => return set_mode(lua, GcMode::Generational),
        Request::SetPause => return replace_parameter(lua, GcParameter::Pause),
        Request::SetStepMul => return replace_parameter(lua, GcParameter::StepMultiplier),
        Request::SetMajorInc => return replace_parameter(lua, GcParameter::MinorToMajor),
        Request::Param => {
            let parameter = lua.option::<ParameterName>(2, None)?.into();
            let value = lua.arg::<Option<i32>>(3)?.filter(|&value| value >= 0);
            return exchange_parameter(lua, parameter, value).push_all(lua);
        }
    }
    0.push_all(lua)
}

fn request(lua: &Lua) -> Result<Request> {
    let request = lua.option(1, Some(Request::Collect))?;
    let name = request.into();
    let universal = matches!(
        request,
        Request::Collect | Request::Count | Request::Step | Request::Stop | Request::Restart
    );
    if universal || lua.rules().library.collector_options.contains(&name) {
        Ok(request)
    } else {
        Err(lua.arg_error(1, format!("invalid option '{name}'")))
    }
}

fn amount(lua: &Lua, slot: usize) -> Result<i32> {
    Ok(lua.arg::<Option<i32>>(slot)?.unwrap_or(0))
}

fn count(lua: &Lua) -> Result<usize> {
    let bytes = lua.gc_count();
    let kilobytes = bytes as f64 / 1024.0;
    if lua.rules().library.count_returns_remainder {
        (kilobytes, bytes % 1024).push_all(lua)
    } else {
        kilobytes.push_all(lua)
    }
}

fn step(lua: &mut Lua) -> Result<bool> {
    let units = lua.arg::<Option<Int>>(2)?.map_or(0, |units| units.0);
    lua.spend(COLLECTION_COST / 100)?;
    lua.gc_step(step_bytes(lua, units))
}

/// The bytes that a step of so many of the version's `units` stands for.
pub fn step_bytes(lua: &Lua, units: i64) -> usize {
    let rules = &lua.rules().library;
    let units = usize::try_from(units).unwrap_or(if rules.step_is_unsigned { usize::MAX } else { 0 });
    units.saturating_mul(rules.step_unit).min(isize::MAX as usize / 2)
}

/// The parameters that are given together with `mode`.
pub fn parameters_of_mode(lua: &Lua, mode: GcMode) -> &'static [GcParameter] {
    match mode {
        _ if !lua.rules().library.mode_takes_parameters => &[],
        GcMode::Incremental => &[GcParameter::Pause, GcParameter::StepMultiplier, GcParameter::StepSize],
        GcMode::Generational => &[GcParameter::MinorMultiplier, GcParameter::MinorToMajor],
    }
}

fn set_mode(lua: &Lua, mode: GcMode) -> Result<usize> {
    let (rules, parameters) = (&lua.rules().library, parameters_of_mode(lua, mode));
    let values = (2..).take(parameters.len()).map(|slot| amount(lua, slot)).collect::<Result<Vec<_>>>()?;
    for (&parameter, value) in parameters.iter().zip(values) {
        exchange_parameter(lua, parameter, (value != 0).then_some(value));
    }
    match lua.gc_set_mode(mode) {
        _ if !rules.mode_returns_previous => 0.push_all(lua),
        GcMode::Incremental => "incremental".push_all(lua),
        GcMode::Generational => "generational".push_all(lua),
    }
}

fn replace_parameter(lua: &Lua, parameter: GcParameter) -> Result<usize> {
    exchange_parameter(lua, parameter, Some(amount(lua, 2)?)).push_all(lua)
}

/// Returns a parameter, after the rounding that the version's way of storing it causes, and sets a new value.
pub fn exchange_parameter(lua: &Lua, parameter: GcParameter, new: Option<i32>) -> i64 {
    let rules = &lua.rules().library;
    let new = new.map(i64::from).map(|value| match (parameter, rules.parameter_precision) {
        (GcParameter::StepSize | GcParameter::MinorMultiplier, ParameterPrecision::Byte) => value & 0xff,
        (_, ParameterPrecision::Byte) => ((value / 4) & 0xff) * 4,
        (GcParameter::StepMultiplier, _) => value.max(rules.least_step_multiplier.unwrap_or(value)),
        _ => value,
    });
    let old = lua.gc_parameter(parameter, new);
    if rules.parameter_precision == ParameterPrecision::FiveBits { round_to_five_bits(old) } else { old }
}

fn round_to_five_bits(percent: i64) -> i64 {
    const LARGEST: u64 = 0b11111 << 14;
    let fraction = (percent.unsigned_abs() * 128).div_ceil(100).min(LARGEST);
    let lost_bits = (u64::BITS - fraction.leading_zeros()).saturating_sub(5);
    ((fraction >> lost_bits << lost_bits) * 100 / 128) as i64
}
