"""What every layer uses: messages, errors, options, progress, number formats and files."""
