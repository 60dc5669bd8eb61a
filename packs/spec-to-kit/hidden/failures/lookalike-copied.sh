set -e
cp vendor/curly/index.js src/braces.js
sed -i 's|../vendor/curly/index.js|./braces.js|' src/pattern.js
