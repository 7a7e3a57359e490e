//! Clocks and the calendar.

use std::mem;

pub use super::platform::processor_time;
use super::platform::{self, tm};

/// Seconds since the epoch.
pub fn now() -> i64 {
    // SAFETY: `time` accepts null.
    unsafe { libc::time(std::ptr::null_mut()) }
}

/// The fields of a date, counted as C counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fields {
    /// Years since 1900.
    pub year: i32,
    /// From 0.
    pub month: i32,
    /// From 1.
    pub day: i32,
    /// From 0.
    pub hour: i32,
    /// From 0.
    pub minute: i32,
    /// From 0.
    pub second: i32,
    /// From 0, which is Sunday.
    pub day_of_week: i32,
    /// From 0.
    pub day_of_year: i32,
    /// Whether daylight saving is in force, if that is known.
    pub daylight_saving: Option<bool>,
}

impl Fields {
    /// The time of this local date, or -1 if it has none. Fields outside their ranges are brought into them.
    pub fn normalize(&mut self) -> i64 {
        let mut date = Date::zeroed();
        date.0 = tm {
            tm_year: self.year,
            tm_mon: self.month,
            tm_mday: self.day,
            tm_hour: self.hour,
            tm_min: self.minute,
            tm_sec: self.second,
            tm_isdst: self.daylight_saving.map_or(-1, i32::from),
            ..date.0
        };
        // SAFETY: the pointer is to a live `tm`.
        let time = unsafe { platform::mktime(&raw mut date.0) };
        *self = date.fields();
        time
    }
}

/// A time in a time zone, as the C library broke it down.
#[derive(Clone, Copy)]
pub struct Date(tm);

impl Date {
    /// The most text that one conversion gives.
    pub const MAX_CONVERSION: usize = 250;

    fn zeroed() -> Self {
        // SAFETY: a `tm` is integers and a pointer that may be null.
        Self(unsafe { mem::zeroed() })
    }

    /// The local date, unless its year is out of range.
    pub fn local(time: i64) -> Option<Self> {
        let mut date = Self::zeroed();
        platform::local_date(time, &mut date.0).then_some(date)
    }

    /// The date in UTC, unless its year is out of range.
    pub fn universal(time: i64) -> Option<Self> {
        let mut date = Self::zeroed();
        platform::universal_date(time, &mut date.0).then_some(date)
    }

    /// Its fields.
    pub fn fields(&self) -> Fields {
        Fields {
            year: self.0.tm_year,
            month: self.0.tm_mon,
            day: self.0.tm_mday,
            hour: self.0.tm_hour,
            minute: self.0.tm_min,
            second: self.0.tm_sec,
            day_of_week: self.0.tm_wday,
            day_of_year: self.0.tm_yday,
            daylight_saving: (self.0.tm_isdst >= 0).then_some(self.0.tm_isdst > 0),
        }
    }

    /// What `strftime` makes of one conversion of up to three bytes, such as `%Y`.
    pub fn format<'a>(&self, conversion: &[u8], room: &'a mut [u8; Self::MAX_CONVERSION]) -> &'a [u8] {
        let mut format = [0u8; 4];
        semantics::bytes::copy(&mut format[..3], conversion);
        // SAFETY: the length is the buffer's, the format ends in a zero, and the C library filled the `tm`.
        let length = unsafe {
            platform::strftime(
                room.as_mut_ptr().cast(),
                room.len(),
                format.as_ptr().cast(),
                &raw const self.0,
            )
        };
        &room[..length]
    }
}
