//! What samples are judged against: the dataset's poses, registration, and moving objects.
