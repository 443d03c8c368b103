# Bash completion for kinectd, kinectctl and kinectlab. It reads their --help, and so cannot fall behind them.

# Prints the entries of a help text without their descriptions: "--models DIR", "record start NAME".
_kinectd_entries() {
    sed -nE '/^  [^ ]/ { s/^  //; s/  .*//; p }' <<<"$1"
}

_kinectd_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$(sort -u <<<"$1")" -- "$2")
}

# Offers what fits the placeholders of the help.
_kinectd_offer_value() {
    [[ $1 != *SOURCE* ]] || _kinectd_offer "kinect simulator" "$2"
    case $1 in
    *FILE* | *SOURCE* | *SCENE*) compopt -o default ;;
    *DIR*) compopt -o dirnames ;;
    esac
}

_kinectd() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 command=() help next typed value
    help=$("$program" --help 2>/dev/null)
    # The commands, and then what may follow the words that have been typed of one.
    next=$(_kinectd_entries "$help" | grep '^[a-z]')
    for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $typed =~ ^[a-z]+$ ]] && grep -qE "^$typed( |$)" <<<"$next"; then
            command+=("$typed")
            next=$(sed -nE "s/^$typed ([a-z])/\1/p" <<<"$next")
        fi
    done
    [[ ${#command[@]} == 0 ]] || help=$("$program" "${command[@]}" --help 2>/dev/null)

    COMPREPLY=()
    value=$(_kinectd_entries "$help" | awk -v option="$previous" '/^--/ && $1 == option { print $2 }')
    if [[ $value ]]; then
        _kinectd_offer_value "$value" "$word"
    elif [[ $word == -* || ($next == '' && ${#command[@]} == 0) ]]; then
        _kinectd_offer "$(_kinectd_entries "$help" | grep -oE '^--[a-z0-9-]+')" "$word"
    elif [[ $next ]]; then
        _kinectd_offer "$(cut -d ' ' -f 1 <<<"$next")" "$word"
    else
        _kinectd_offer_value "$(sed -n '1 { s/[[(].*[])]//; p }' <<<"$help")" "$word"
    fi
}

complete -F _kinectd kinectd kinectctl kinectlab kinectd-ros2
