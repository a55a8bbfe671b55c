    $before = $commandAst.CommandElements.Where({ $_.Extent.EndOffset -lt $cursorPosition }, 'Last')
    if ("$before" -match '^--(profile|context)$') {
        $names = @(eks-token completions --names $Matches[1] 2>$null)
        return $names.Where{ $_.StartsWith($wordToComplete) } | ForEach-Object {
            $quoted = "'" + [CodeGeneration]::EscapeSingleQuotedStringContent($_) + "'"
            $text = if ($_ -match '^\w[\w:/.@-]*$') { $_ } else { $quoted }
            [CompletionResult]::new($text, $_, [CompletionResultType]::ParameterValue, $_)
        }
    }

