/**
 * Instructions that people keep in files: skills, and a project's AGENTS.md.
 * @packageDocumentation
 */

export { readMarkdown, readText, type MarkdownFile } from './markdown.js';
export { projectInstructions, type ProjectInstructionsOptions } from './project-instructions.js';
export { listSkills, skills, skillsShape, type SkillsOptions } from './skills.js';
