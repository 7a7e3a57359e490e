//! What the feature `send` changes: with it, links and anchors go to any thread, and take turns under one lock.
//!
//! Invariant: a state, and all that is stored in it, is touched only by the thread that has the [`Lock`] of its link.
//! So counts and cells within it need not be atomic, and the state moves from thread to thread as a whole. What leaves
//! the lock has a count of its own that is: a link, and a borrow of [`Held`](super::Held) data.
//!
//! The state's methods take data of any type. So the crate that turns the feature on answers for two things: what it
//! stores in a state is [`MaybeSend`], or an `Rc` of such data, and it keeps no such `Rc` beyond the lock.

cfg_if::cfg_if! {
    if #[cfg(feature = "send")] {
        use std::sync::atomic::{AtomicUsize, Ordering};

        /// `Send` with the feature `send`, and any type without it.
        pub trait MaybeSend: Send {}
        impl<T: Send + ?Sized> MaybeSend for T {}

        /// `Sync` with the feature `send`, and any type without it.
        pub trait MaybeSync: Sync {}
        impl<T: Sync + ?Sized> MaybeSync for T {}

        /// A counted pointer that may go where a link may.
        pub type Shared<T> = std::sync::Arc<T>;
        /// Its weak form.
        pub type WeakShared<T> = std::sync::Weak<T>;

        /// A callback uses its state while the call that has led to it has the lock, so the lock is reentrant.
        pub(super) type Lock<T> = parking_lot::ReentrantMutex<T>;
        pub(super) type Guard<'a, T> = parking_lot::ReentrantMutexGuard<'a, T>;

        /// A count that rises only under the lock, and may fall on any thread.
        #[derive(Default)]
        pub(super) struct Count(AtomicUsize);

        impl Count {
            #[inline(always)]
            pub fn get(&self) -> usize {
                self.0.load(Ordering::Acquire)
            }

            /// For a caller that knows that no other thread changes it meanwhile.
            #[inline(always)]
            pub fn set(&self, count: usize) {
                self.0.store(count, Ordering::Release);
            }

            #[inline(always)]
            pub fn increase(&self) {
                self.0.fetch_add(1, Ordering::Relaxed);
            }

            #[inline(always)]
            pub fn decrease(&self) {
                self.0.fetch_sub(1, Ordering::Release);
            }
        }
    } else {
        use std::cell::Cell;

        /// `Send` with the feature `send`, and any type without it.
        pub trait MaybeSend {}
        impl<T: ?Sized> MaybeSend for T {}

        /// `Sync` with the feature `send`, and any type without it.
        pub trait MaybeSync {}
        impl<T: ?Sized> MaybeSync for T {}

        /// A counted pointer that may go where a link may.
        pub type Shared<T> = std::rc::Rc<T>;
        /// Its weak form.
        pub type WeakShared<T> = std::rc::Weak<T>;

        /// There is only one thread, which always has it.
        pub(super) struct Lock<T>(T);
        pub(super) struct Guard<'a, T>(&'a T);

        impl<T> Lock<T> {
            pub fn new(data: T) -> Lock<T> {
                Lock(data)
            }

            #[inline(always)]
            pub fn lock(&self) -> Guard<'_, T> {
                Guard(&self.0)
            }
        }

        impl<T> std::ops::Deref for Guard<'_, T> {
            type Target = T;
            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        #[derive(Default)]
        pub(super) struct Count(Cell<usize>);

        impl Count {
            #[inline(always)]
            pub fn get(&self) -> usize {
                self.0.get()
            }

            #[inline(always)]
            pub fn set(&self, count: usize) {
                self.0.set(count);
            }

            #[inline(always)]
            pub fn increase(&self) {
                self.0.update(|count| count + 1);
            }

            #[inline(always)]
            pub fn decrease(&self) {
                self.0.update(|count| count - 1);
            }
        }
    }
}
